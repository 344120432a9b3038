//! Runs one step that uses the Action, as `acme/freshdog@v1`, in a workflow under `act`.

use std::env;
use std::fs;
use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::*;
use crate::tools::{copy_from_project, finish, tool};

pub struct Step<'a> {
    repo: &'a Repo,
    github: &'a GitHub,
    event: &'a str,
    branch: &'a str,
    inputs: Value,
    environment: Value,
    /// The Action's checkout. It has no Rust sources, so it cannot be built until some are written.
    pub checkout: Repo,
    /// Stands for github.com, where releases are downloaded from.
    pub website: Web,
}

/// A step in a scheduled run on `main`, given the real binary and the fixed clock.
pub fn step<'a>(repo: &'a Repo, github: &'a GitHub) -> Step<'a> {
    let checkout = Repo::plain_folder();
    copy_from_project(&["action.yml", "action", "Cargo.toml"], &checkout);
    Step {
        repo,
        github,
        event: "schedule",
        branch: "main",
        inputs: json!({"binary": BINARY, "args": format!("--now={NOW}")}),
        environment: json!({}),
        checkout,
        website: Web::new(),
    }
}

impl<'a> Step<'a> {
    pub fn with(mut self, input: &str, value: &str) -> Step<'a> {
        self.inputs[input] = json!(value);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Step<'a> {
        self.environment[name] = json!(value);
        self
    }

    pub fn on(self, event: &'a str, branch: &'a str) -> Step<'a> {
        Step { event, branch, ..self }
    }

    pub fn run(&self) -> Ran {
        let (home, workspace) = (Repo::plain_folder(), self.repo.shallow_clone());
        let event = json!({"repository": {"default_branch": "main"}});
        home.write("workflow.yml", self.workflow().to_string())
            .write("event.json", event.to_string());

        let mut act = tool("act");
        act.current_dir(workspace.path()).env("HOME", home.path());
        act.env("ACT_DISABLE_VERSION_CHECK", "1").envs(rust_homes());
        act.args([self.event, "--json", "--platform=ubuntu-latest=-self-hosted"]);
        act.arg("--workflows").arg(home.path().join("workflow.yml"));
        act.arg("--eventpath").arg(home.path().join("event.json"));
        act.arg(format!("--local-repository=acme/freshdog@v1={}", self.checkout.path().display()));
        // Nothing listens beyond loopback, and nothing is cloned from anywhere else.
        act.args(["--action-offline-mode", "--no-cache-server", "--container-daemon-socket=-"]);
        act.args(["--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"]);
        act.arg(self.website.url("").replace("http://", "--github-instance="));
        act.arg(format!("--secret=GITHUB_TOKEN={}", Token::Default.value()));
        act.arg("--secret=API_KEY=the-value-of-a-secret");
        for (name, value) in [
            ("GITHUB_API_URL", self.github.url()),
            ("GITHUB_GRAPHQL_URL", self.github.graphql_url()),
            ("GITHUB_SERVER_URL", self.website.url("")),
            ("GITHUB_REPOSITORY", self.github.home_name()),
            ("GITHUB_REF", format!("refs/heads/{}", self.branch)),
            ("FRESHDOG_SKIP_WAITS", "1".to_owned()),
            ("RESULTS", home.path().display().to_string()),
        ] {
            act.arg(format!("--env={name}={value}"));
        }
        Ran::new(finish(&mut act), &home)
    }

    /// JSON is YAML too.
    fn workflow(&self) -> Value {
        let keep_results = json!({
            "if": "always()",
            "env": {"OUTPUTS": "${{ toJSON(steps.it.outputs) }}", "REPORT": "${{ steps.it.outputs.report }}"},
            "run": r#"echo "$OUTPUTS" > "$RESULTS/outputs"; [ -z "$REPORT" ] || cp "$REPORT" "$RESULTS/report""#,
        });
        let it = json!({
            "id": "it", "uses": "acme/freshdog@v1", "with": self.inputs, "env": self.environment,
        });
        let steps = json!([{"uses": "actions/checkout@v7"}, it, keep_results]);
        json!({"on": self.event, "jobs": {"job": {"runs-on": "ubuntu-latest", "steps": steps}}})
    }
}

/// With a new `HOME`, cargo needs to be told where its toolchain is.
fn rust_homes() -> [(&'static str, String); 2] {
    [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")].map(|(name, folder)| {
        (name, env::var(name).unwrap_or_else(|_| format!("{}/{folder}", env::var("HOME").unwrap())))
    })
}

/// As an [`Outcome`], its code is the job's, its stdout the log, and its JSON the report.
pub struct Ran {
    outcome: Outcome,
    pub outputs: Value,
    pub summary: String,
}

impl Ran {
    fn new(act: Outcome, results: &Repo) -> Ran {
        let read = |name| {
            let bytes = fs::read(results.path().join(name)).unwrap_or_default();
            serde_json::from_slice::<Value>(&bytes).unwrap_or_default()
        };
        let events: Vec<Value> = act.stdout.lines().flat_map(serde_json::from_str).collect();
        let text = |field: &str| {
            let texts = events.iter().filter_map(|event| event[field].as_str());
            texts.map(|text| text.trim_end().to_owned() + "\n").collect()
        };
        let outcome = Outcome { stdout: text("msg"), json: read("report"), ..act };
        Ran { outcome, outputs: read("outputs"), summary: text("content") }
    }

    #[track_caller]
    pub fn passes(&self) -> &Ran {
        self.exits(0);
        self
    }

    /// The job is red, and freshdog's exit code was this.
    #[track_caller]
    pub fn fails_with(&self, code: i32) -> &Ran {
        self.exits(1);
        self.output("exit-code", &code.to_string())
    }

    #[track_caller]
    pub fn output(&self, name: &str, value: &str) -> &Ran {
        let Ran { outputs, outcome, .. } = self;
        assert!(outputs[name] == value, "expected {name} = {value:?} in {outputs:#}\n{outcome}");
        self
    }

    #[track_caller]
    pub fn summarises(&self, text: &str) -> &Ran {
        let Ran { summary, outcome, .. } = self;
        assert!(summary.contains(text), "expected {text:?} in {summary:?}\n{outcome}");
        self
    }
}

impl Deref for Ran {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}
