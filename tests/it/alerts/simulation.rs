//! Jobs fail and recover at random while the API and the chat misbehave.

use chrono::TimeDelta;
use fastrand::Rng;

use crate::support::*;

const WORLDS: u64 = 8;
const RUNS_IN_EACH: usize = 125;
/// More than the five issues that one run opens.
const JOBS: usize = 7;
/// This job has a workflow. While it is dead, its runs are green and their logs show why.
const SILENT: usize = 0;
/// This job has a workflow and no output. While it is dead, its runs fail.
const LOUD: usize = 1;
const WORKFLOW: &str = "on: {schedule: [{cron: '55 14 * * *'}]}\npermissions: {}\njobs:
  work:\n    runs-on: ubuntu-latest\n    steps: [{name: Work, run: ./work}]\n";

struct World {
    folder: Repo,
    github: GitHub,
    chat: Web,
    /// Whether the chat last heard that each job fails.
    heard: [bool; JOBS],
    random: Rng,
    now: Time,
    /// When each job last did its work.
    published: [Time; JOBS],
    is_dead: [bool; JOBS],
}

fn title(job: usize) -> String {
    format!("freshdog: job{job} is failing")
}

impl World {
    fn new(seed: u64) -> World {
        let folder = Repo::new();
        let job = |job: usize| {
            let schedule = match job {
                SILENT | LOUD => format!("workflow = 'w{job}.yml'\ngrace = '30h'"),
                _ => "cadence = 'daily'".to_owned(),
            };
            let output = if job == LOUD {
                String::new()
            } else {
                format!("outputs = [{{release = 'tag{job}'}}]")
            };
            format!("[[job]]\nname = 'job{job}'\n{schedule}\n{output}\n")
        };
        let alert = "[alert]\nremind = '3d'\nwebhook = 'json'";
        folder.workflow("w0.yml", WORKFLOW).workflow("w1.yml", WORKFLOW);
        folder.manifest(&((0..JOBS).map(job).collect::<String>() + alert)).commit(days_ago(9));
        let github = GitHub::hosting(&folder);
        let world = World {
            folder,
            github,
            chat: Web::new(),
            heard: [false; JOBS],
            random: Rng::with_seed(seed),
            now: time(NOW),
            published: [time(NOW); JOBS],
            is_dead: [false; JOBS],
        };
        world.run_workflows();
        world
    }

    fn run_workflows(&self) {
        let mut hosted = self.github.repo();
        hosted.pushed_at = Some(self.now);
        for job in [SILENT, LOUD] {
            let ending = if self.is_dead[job] && job == LOUD { "failure" } else { "success" };
            let log = if self.is_dead[job] { "HTTP Error 401: Unauthorized" } else { "Done" };
            let work = Job::new("work").conclusion(ending).step("Work", ending).prints(log);
            let start = self.now - TimeDelta::minutes(5);
            hosted.run(&format!("w{job}.yml"), start).conclusion(ending).job(work);
        }
    }

    fn pass_a_day(&mut self) {
        self.now += TimeDelta::days(1);
        let is_an_outage = self.random.u8(..60) == 0;
        self.github.repo().releases.clear();
        for job in 0..JOBS {
            self.is_dead[job] = is_an_outage
                || self.is_dead[job]
                    != (self.random.u8(..if self.is_dead[job] { 5 } else { 30 }) == 0);
            if !self.is_dead[job] {
                self.published[job] = self.now;
            }
            self.github.repo().release(&format!("tag{job}"), self.published[job]);
        }
        self.run_workflows();
        let open = self.github.open_issues();
        if let Some(issue) = self.random.choice(open).filter(|_| self.random.u8(..15) == 0) {
            self.github
                .repo()
                .issue(issue.number)
                .close("not_planned", self.now - TimeDelta::seconds(1));
        }
    }

    fn is_stale(&self, job: usize) -> bool {
        self.now - self.published[job] > TimeDelta::days(2)
    }

    /// Says whether a request may hang.
    fn misbehave(&mut self) -> bool {
        let hangs = self.random.u8(..25) == 0;
        self.github.repo().issue_list_lag = self.random.usize(..3);
        if hangs {
            let method = if self.random.bool() { "GET" } else { "POST" };
            self.github.on(method, "/issues").times(1).fault(Fault::PerformedBut(Reply::hang()));
        }
        chaos::misbehave(&self.github, self.random.u64(..), self.random.u8(10..70));
        hangs
    }

    /// Takes in the messages since the first `skipped`, which must be true.
    fn listen(&mut self, skipped: usize, outcome: &Outcome) {
        let posts = self.chat.requests().split_off(skipped);
        assert!(posts.len() <= 1, "{} messages in one run\n{outcome}", posts.len());
        for event in
            posts.iter().flat_map(|post| post.json()["events"].as_array().cloned()).flatten()
        {
            let Some(job) = (0..JOBS).find(|job| event["job"] == format!("job{job}")) else {
                continue;
            };
            let is_recovery = event["news"] == "recovered";
            let is_true = event["news"] == "changed" || is_recovery != self.is_stale(job);
            assert!(is_true, "untrue: {event}\n{outcome}");
            self.heard[job] = !is_recovery;
        }
    }

    /// Checks what must hold after any run, and gives the exit code.
    fn run(&mut self, is_faulty: bool) -> i32 {
        self.github.heal();
        self.github.repo().issue_list_lag = 0;
        self.github.forget_requests();
        let before = self.github.open_issues();
        let (is_chat_down, posts) =
            (is_faulty && self.random.u8(..4) == 0, self.chat.requests().len());
        let webhook = self.chat.serve("/hook", Reply::status(if is_chat_down { 503 } else { 200 }));
        let run = freshdog(&self.folder, "--issues on --notify on --logbook book")
            .env("FRESHDOG_WEBHOOK_URL", webhook)
            .github(&self.github)
            .in_actions("watchdog.yml")
            .now(self.now);
        let outcome = if is_faulty && self.misbehave() { run.impatient() } else { run }.json();

        if !is_chat_down {
            self.listen(posts, &outcome);
        }
        let was_read = self
            .github
            .exchanges()
            .iter()
            .any(|it| it.request.path.contains("/releases") && !it.faulty);
        let any_stale = (0..JOBS).any(|job| self.is_stale(job));
        assert!(outcome.code != 0 || (was_read && !any_stale), "a false all-clear\n{outcome}");
        assert!(outcome.code != 1 || any_stale, "a false alarm\n{outcome}");
        let open = self.github.open_issues();
        for issue in
            before.iter().filter(|issue| !open.iter().any(|other| other.title == issue.title))
        {
            let job = (0..JOBS).find(|job| title(*job) == issue.title);
            assert!(
                (was_read || job.is_none_or(|job| job == LOUD))
                    && !job.is_some_and(|job| self.is_stale(job)),
                "{} was closed\n{outcome}",
                issue.title
            );
        }
        if !is_faulty {
            assert_eq!(outcome.code, i32::from(any_stale), "{outcome}");
            self.has_one_issue_for_each_failing_job(&outcome);
            assert_eq!(self.heard, std::array::from_fn(|job| self.is_stale(job)), "{outcome}");
        }
        outcome.code
    }

    fn has_one_issue_for_each_failing_job(&self, outcome: &Outcome) {
        let issues = self.github.issues();
        let shared =
            issues.iter().find(|issue| issue.is_open() && issue.title.ends_with("needs attention"));
        for job in 0..JOBS {
            let own = || issues.iter().filter(|issue| issue.title == title(job));
            let is_declined = own().any(|issue| {
                issue.state_reason.as_deref() == Some("not_planned")
                    && issue.closed_at > Some(self.published[job])
            });
            let is_past_the_cap =
                shared.is_some_and(|issue| issue.body.contains(&format!("**failing**: job{job};")));
            let open = own().filter(|issue| issue.is_open()).count();
            let is_excused = self.is_stale(job) && open == 0 && (is_declined || is_past_the_cap);
            assert!(
                is_excused || open == usize::from(self.is_stale(job)),
                "job{job} has {open} open issues\n{outcome}"
            );
        }
        assert!(
            shared.is_none_or(|issue| issue.body.contains("**failing**")),
            "the shared issue is left open\n{outcome}"
        );
    }
}

#[test]
fn a_thousand_runs_give_no_false_all_clear_and_settle_on_one_issue_a_job() {
    let live = |seed: u64| {
        let mut world = World::new(seed);
        let day = |_| {
            world.pass_a_day();
            let is_faulty = world.random.u8(..3) > 0;
            world.run(is_faulty)
        };
        (0..RUNS_IN_EACH).map(day).collect::<Vec<i32>>()
    };
    let codes: Vec<i32> = std::thread::scope(|scope| {
        let worlds: Vec<_> = (0..WORLDS).map(|seed| scope.spawn(move || live(seed))).collect();
        worlds.into_iter().flat_map(|world| world.join().unwrap()).collect()
    });
    let counts = [0, 1, 3].map(|code| codes.iter().filter(|other| **other == code).count());
    println!("exits 0, 1 and 3: {counts:?}");
    assert!(
        counts.iter().sum::<usize>() == 1000 && counts.iter().all(|count| *count >= 50),
        "{counts:?}"
    );
}
