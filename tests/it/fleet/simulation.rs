//! Repositories fail, recover and go out of sight at random while the API misbehaves.

use chrono::TimeDelta;
use fastrand::Rng;

use super::Fleet;
use crate::support::*;

const WORLDS: u64 = 4;
const RUNS_IN_EACH: usize = 50;
/// The last two are private.
const NAMES: [&str; 4] = ["acme/one", "acme/two", "acme/skunk1", "acme/skunk2"];

struct World {
    fleet: Fleet,
    random: Rng,
    now: Time,
    published: [Time; NAMES.len()],
    is_dead: [bool; NAMES.len()],
    /// A report showed it stale, and it has not recovered since.
    is_known_to_fail: [bool; NAMES.len()],
}

impl World {
    fn new(seed: u64) -> World {
        let (fleet, repo) = (Fleet::new(), Repo::new());
        repo.manifest("[[job]]\nname = 'a'\ncadence = 'daily'\noutputs = [{release = 'v'}]")
            .commit(NOW);
        for name in NAMES {
            fleet.github.host(name, &repo).private = name.contains("skunk");
        }
        let (now, never) = (time(NOW), [false; NAMES.len()]);
        let published = [now; NAMES.len()];
        World {
            fleet,
            random: Rng::with_seed(seed),
            now,
            published,
            is_dead: never,
            is_known_to_fail: never,
        }
    }

    fn pass_a_day(&mut self) {
        self.now += TimeDelta::days(1);
        for (index, name) in NAMES.into_iter().enumerate() {
            self.is_dead[index] ^= self.random.u8(..if self.is_dead[index] { 5 } else { 20 }) == 0;
            if !self.is_dead[index] {
                (self.published[index], self.is_known_to_fail[index]) = (self.now, false);
            }
            let mut hosted = self.fleet.github.repo_named(name);
            hosted.releases.clear();
            hosted.release("v", self.published[index]);
        }
    }

    fn is_stale(&self, index: usize) -> bool {
        self.now - self.published[index] > TimeDelta::days(2)
    }

    /// Checks what must hold after any run, and gives the exit code.
    fn run(&mut self) -> i32 {
        let github = &self.fleet.github;
        github.heal();
        let (is_faulty, sees_all) = (self.random.bool(), self.random.u8(..4) > 0);
        if is_faulty {
            chaos::misbehave(github, self.random.u64(..), self.random.u8(10..60));
        }
        let token = if sees_all { Token::Settings } else { Token::Default };
        let run = |flags: &str| {
            self.fleet.run(&format!("acme {flags}")).token(token).now(self.now).json()
        };
        let was_open = !github.open_issues().is_empty();
        let outcome = if self.random.u8(..4) == 0 {
            (1..=2).for_each(|shard| _ = run(&format!("--shard {shard}/2 --report {shard}.json")));
            run("--merge 1.json 2.json --issues on")
        } else {
            run("--issues on")
        };

        let (open, all) = (github.open_issues().len(), 0..NAMES.len());
        let any_stale = all.clone().any(|index| self.is_stale(index));
        let is_owed = was_open && self.is_known_to_fail.contains(&true);
        assert!(outcome.code != 1 || any_stale, "a false alarm\n{outcome}");
        assert!(
            outcome.code != 0 || !(is_owed || (any_stale && sees_all)),
            "a false all-clear\n{outcome}"
        );
        assert!(open > 0 || !is_owed, "the issue was closed\n{outcome}");
        if !is_faulty && sees_all {
            assert_eq!((outcome.code, open), (any_stale.into(), any_stale.into()), "{outcome}");
            self.is_known_to_fail = std::array::from_fn(|index| self.is_stale(index));
        }
        let writes = github.writes().into_iter().filter(|write| write.path.contains("/issues"));
        writes.for_each(|write| assert!(!write.body.contains("skunk"), "{}", write.body));
        github.forget_requests();
        outcome.code
    }
}

#[test]
fn two_hundred_runs_lose_no_failure_and_name_no_private_repository() {
    let live = |seed: u64| {
        let mut world = World::new(seed);
        let day = move |_| {
            world.pass_a_day();
            world.run()
        };
        (0..RUNS_IN_EACH).map(day)
    };
    let codes: Vec<i32> = (0..WORLDS).flat_map(live).collect();
    let counts = [0, 1, 3].map(|code| codes.iter().filter(|other| **other == code).count());
    println!("exits 0, 1 and 3: {counts:?}");
    assert!(counts.iter().all(|count| *count >= 10), "{counts:?}");
}
