// A status page that nobody rebuilds must not go on saying that all is well.
const DAY = 24 * 60 * 60 * 1000;
const OLD_AFTER_DAYS = 2;

function warnIfOld() {
  const made = Date.parse(document.querySelector("#made").dateTime);
  const days = Math.floor((Date.now() - made) / DAY);
  if (days < OLD_AFTER_DAYS) return;
  document.querySelector("#age").textContent = `${days} days`;
  document.querySelector("#old").hidden = false;
  document.title = `${days} days old · freshdog`;
}

warnIfOld();
setInterval(warnIfOld, 60 * 1000);
