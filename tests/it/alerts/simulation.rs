//! Jobs fail and recover at random while the API misbehaves.

use chrono::TimeDelta;
use fastrand::Rng;

use crate::support::*;

const WORLDS: u64 = 8;
const RUNS_IN_EACH: usize = 125;
/// More than the five issues that one run opens.
const JOBS: usize = 7;

struct World {
    folder: Repo,
    github: GitHub,
    random: Rng,
    now: Time,
    /// When each job last published its release.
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
            format!(
                "[[job]]\nname = 'job{job}'\ncadence = 'daily'\n[[job.outputs]]\nrelease = 'tag{job}'\n"
            )
        };
        folder
            .manifest(&((0..JOBS).map(job).collect::<String>() + "[alert]\nremind = '3d'"))
            .commit(NOW);
        let github = GitHub::hosting(&folder);
        github.repo().pushed_at = Some(time(NOW));
        World {
            folder,
            github,
            random: Rng::with_seed(seed),
            now: time(NOW),
            published: [time(NOW); JOBS],
            is_dead: [false; JOBS],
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
        let (mut random, rate, hangs) =
            (self.random.fork(), self.random.u8(10..70), self.random.u8(..25) == 0);
        self.github.repo().issue_list_lag = self.random.usize(..3);
        let mut hangs_left = usize::from(hangs);
        self.github.inject(move |_| {
            (random.u8(..100) < rate).then(|| match random.u8(..8) {
                _ if std::mem::take(&mut hangs_left) > 0 => Fault::PerformedBut(Reply::hang()),
                0 => Fault::status(500),
                1 | 2 => Fault::status(503),
                3 | 4 => Fault::performed_but(502),
                5 => Fault::CutOff,
                6 => Fault::Instead(Reply::retry_after(429, random.u64(1..90))),
                _ => Fault::Instead(Reply::rate_limited(403, "2100-01-01")),
            })
        });
        hangs
    }

    /// Checks what must hold after any run, and gives the exit code.
    fn run(&mut self, is_faulty: bool) -> i32 {
        self.github.heal();
        self.github.repo().issue_list_lag = 0;
        self.github.forget_requests();
        let before = self.github.open_issues();
        let run = freshdog(&self.folder, "--issues on")
            .github(&self.github)
            .in_actions("watchdog.yml")
            .now(self.now);
        let outcome = if is_faulty && self.misbehave() { run.impatient() } else { run }.json();

        let was_read = self
            .github
            .exchanges()
            .iter()
            .any(|exchange| exchange.request.is("GET", "/releases") && !exchange.faulty);
        let any_stale = (0..JOBS).any(|job| self.is_stale(job));
        assert!(outcome.code != 0 || (was_read && !any_stale), "a false all-clear\n{outcome}");
        assert!(outcome.code != 1 || any_stale, "a false alarm\n{outcome}");
        let open = self.github.open_issues();
        for issue in
            before.iter().filter(|issue| !open.iter().any(|other| other.title == issue.title))
        {
            let job = (0..JOBS).find(|job| title(*job) == issue.title);
            assert!(
                was_read && !job.is_some_and(|job| self.is_stale(job)),
                "{} was closed\n{outcome}",
                issue.title
            );
        }
        if !is_faulty {
            assert_eq!(outcome.code, i32::from(any_stale), "{outcome}");
            self.has_one_issue_for_each_failing_job(&outcome);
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
