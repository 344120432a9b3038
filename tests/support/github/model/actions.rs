//! Workflows, their runs and the runs' jobs.

use super::super::shapes::LONG_AGO;
use super::{Hosted, pushed};
use crate::support::time::{IntoTime, Time, time};

#[derive(Clone, Debug)]
pub struct Workflow {
    pub id: u64,
    pub file: String,
    pub state: String,
    pub created_at: Time,
}

impl Workflow {
    /// Such as `disabled_inactivity` or `disabled_manually`.
    pub fn state(&mut self, state: &str) -> &mut Workflow {
        self.state = state.to_owned();
        self
    }

    pub fn created(&mut self, at: impl IntoTime) -> &mut Workflow {
        self.created_at = at.into_time();
        self
    }

    pub fn path(&self) -> String {
        format!(".github/workflows/{}", self.file)
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: u64,
    pub workflow: String,
    pub event: String,
    pub branch: String,
    pub sha: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    /// With none given, a run that started has one job, named after its workflow, with only
    /// the runner's own first step.
    pub jobs: Vec<Job>,
}

impl Run {
    pub fn event(&mut self, event: &str) -> &mut Run {
        self.event = event.to_owned();
        self
    }

    pub fn branch(&mut self, branch: &str) -> &mut Run {
        self.branch = branch.to_owned();
        self
    }

    pub fn conclusion(&mut self, conclusion: &str) -> &mut Run {
        self.conclusion = Some(conclusion.to_owned());
        self
    }

    /// Not completed, but `queued`, `in_progress` or `waiting`.
    pub fn unfinished(&mut self, status: &str) -> &mut Run {
        (self.status, self.conclusion) = (status.to_owned(), None);
        self
    }

    pub fn job(&mut self, job: Job) -> &mut Run {
        self.jobs.push(job);
        self
    }

    /// The jobs as the API shows them, each with its id.
    pub fn numbered_jobs(&self) -> Vec<(u64, Job)> {
        let never_started =
            matches!(self.conclusion.as_deref(), Some("startup_failure" | "action_required"));
        let mut jobs = self.jobs.clone();
        if jobs.is_empty() && !never_started {
            let name = self.workflow.split('.').next().unwrap();
            let job = Job::new(name).step("Set up job", "success");
            jobs.push(Job { conclusion: self.conclusion.clone(), ..job });
        }
        (self.id * 1000..).zip(jobs).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    pub conclusion: Option<String>,
    /// Names with their conclusions.
    pub steps: Vec<(String, String)>,
    pub annotations: Vec<String>,
    /// What comes before the steps' logs.
    pub log: String,
    /// The logs of the steps at these places, without timestamps.
    pub printed: Vec<(usize, String)>,
}

impl Job {
    /// A job that succeeded.
    pub fn new(name: &str) -> Job {
        Job { name: name.to_owned(), ..Job::default() }.conclusion("success")
    }

    pub fn conclusion(self, conclusion: &str) -> Job {
        Job { conclusion: Some(conclusion.to_owned()), ..self }
    }

    pub fn step(mut self, name: &str, conclusion: &str) -> Job {
        self.steps.push((name.to_owned(), conclusion.to_owned()));
        self
    }

    /// Adds to the log of the last step.
    pub fn prints(mut self, lines: &str) -> Job {
        self.printed.push((self.steps.len() - 1, lines.to_owned()));
        self
    }

    /// A step that succeeded, with the header that the runner prints for a script.
    pub fn script(self, name: &str, script: &str, env: &[(&str, &str)]) -> Job {
        let lines: String =
            script.lines().map(|line| format!("\x1b[36;1m{line}\x1b[0m\n")).collect();
        let env: String = env.iter().map(|(key, value)| format!("  {key}: {value}\n")).collect();
        let title = script.lines().next().unwrap();
        let header = format!("##[group]Run {title}\n{lines}shell: bash\nenv:\n{env}##[endgroup]");
        self.step(name, "success").prints(&header)
    }

    /// Each step takes ten seconds.
    pub fn start_of_step(run: &Run, place: usize) -> Time {
        run.created_at + chrono::TimeDelta::seconds(10 * place as i64)
    }

    pub fn whole_log(&self, run: &Run) -> String {
        let mut log = self.log.clone();
        for (place, lines) in &self.printed {
            let stamp =
                Job::start_of_step(run, *place).format("%Y-%m-%dT%H:%M:%S.5000000Z ").to_string();
            lines.lines().for_each(|line| log.extend([&stamp, line, "\n"]));
        }
        log
    }

    pub fn annotation(mut self, message: &str) -> Job {
        self.annotations.push(message.to_owned());
        self
    }

    pub fn log(self, log: &str) -> Job {
        Job { log: log.to_owned(), ..self }
    }
}

impl Hosted {
    /// The workflow of this file: active, and as old as the file's first commit.
    pub fn workflow(&mut self, file: &str) -> &mut Workflow {
        if let Some(index) = self.workflows.iter().position(|workflow| workflow.file == file) {
            return &mut self.workflows[index];
        }
        let path = format!(".github/workflows/{file}");
        let dates = self.ask_git(&["log", "--format=%cI", &self.default_branch, "--", &path]);
        let created_at = time(dates.unwrap_or_default().lines().last().unwrap_or(LONG_AGO));
        let id = 101 + self.workflows.len() as u64;
        let workflow = Workflow { id, file: file.to_owned(), state: "active".into(), created_at };
        pushed(&mut self.workflows, workflow)
    }

    /// Adds a green scheduled run that starts at `at` and takes ten minutes.
    pub fn run(&mut self, workflow: &str, at: impl IntoTime) -> &mut Run {
        self.workflow(workflow);
        let created_at = at.into_time();
        let run = Run {
            id: self.runs.iter().map(|run| run.id).max().unwrap_or(5000) + 1,
            workflow: workflow.to_owned(),
            event: "schedule".to_owned(),
            branch: self.default_branch.clone(),
            sha: "0".repeat(40),
            status: "completed".to_owned(),
            conclusion: Some("success".to_owned()),
            created_at,
            updated_at: created_at + chrono::TimeDelta::minutes(10),
            jobs: Vec::new(),
        };
        pushed(&mut self.runs, run)
    }

    /// Registers the workflow files on the default branch, as a push does.
    pub fn discover_workflows(&mut self) {
        let folder = format!("{}:.github/workflows", self.default_branch);
        let files = self.ask_git(&["ls-tree", "-z", "--name-only", &folder]).unwrap_or_default();
        for file in files.split('\0').filter(|it| it.ends_with(".yml") || it.ends_with(".yaml")) {
            self.workflow(file);
        }
    }
}
