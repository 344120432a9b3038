//! `freshdog prove`.

use std::ffi::OsString;
use std::rc::Rc;
use std::time::Instant;

use chrono::TimeDelta;
use futures_util::future::join_all;
use tokio::process::Command;

use super::baseline::{Baseline, Start, comes_later};
use super::child::{self, Failed, Signals};
use crate::alert::{Alarms, Links, Owner, Posted, WriteScope};
use crate::commands::alerts::{self, WebhookOptions};
use crate::commands::connect::Network;
use crate::commands::console;
use crate::commands::examine;
use crate::commands::failure::Failure;
use crate::commands::invocation::{Invocation, find_job};
use crate::commands::outcome::Outcome;
use crate::evidence::sources::Observe;
use crate::evidence::{Context, Facts, together, worktree};
use crate::judge::outputs::age::Due;
use crate::judge::{CheckInput, proof};
use crate::manifest::{Job, Manifest};
use crate::model::{Check, JobReport, Report, Unknown, Verdict};
use crate::render::{Format, github};
use crate::schedule::{Time, after};
use crate::text::escape::terminal;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog prove backup -- ./backup.sh    Run it, and fail unless its outputs changed
  freshdog prove scout                    As a last step: compare with the run's first commit")]
pub struct Options {
    /// The job, as the manifest names it
    job: String,

    /// Accept an output that was rewritten with the same content
    #[arg(long)]
    allow_unchanged: bool,

    /// Without a command, the commit that the run started from [default: GITHUB_SHA, else HEAD]
    #[arg(long, value_name = "COMMIT", conflicts_with = "command")]
    from: Option<String>,

    #[command(flatten)]
    posting: WebhookOptions,

    /// The command that does the work. It runs in the directory checked
    #[arg(last = true)]
    command: Vec<OsString>,
}

struct Proving<'a> {
    flags: &'a Options,
    invocation: &'a Invocation,
    manifest: &'a Manifest,
    job: &'a Job,
    began: Instant,
}

pub async fn run(flags: Options, invocation: &Invocation) -> Result<Outcome, Failure> {
    let manifest = invocation.read_manifest()?;
    let job = find_job(&manifest, &flags.job)?;
    let proving =
        Proving { flags: &flags, invocation, manifest: &manifest, job, began: Instant::now() };
    let is_empty = |name: &str| {
        invocation
            .environment
            .variable(name)
            .or_else(|| invocation.environment.variable(&name.to_uppercase()))
            .is_none()
    };
    let missing = job.credentials.iter().filter(|declared| {
        declared.required && !flags.command.is_empty() && is_empty(&declared.name)
    });
    let missing: Vec<Check> = missing.map(proof::missing_credential).collect();
    if !missing.is_empty() {
        return proving.finish(missing).await;
    }

    let mut baselines = proving.baselines().await?;
    let mut signals = Signals::listen();
    if let Some((program, arguments)) = flags.command.split_first() {
        let mut command = Command::new(program);
        if let Err(Failed { code, how }) =
            child::run(proving.prepare(command.args(arguments)), &mut signals).await
        {
            let outcome = proving.finish(vec![proof::failed_command(&how)]).await?;
            return Ok(Outcome { exit_code: code, ..outcome });
        }
    }
    // Start a new budget: the deadline limits freshdog's reads, not the job.
    let context = proving.context().await?;
    let mut checks = tokio::select! {
        checks = proving.examine(&mut baselines, &context) => checks,
        signal = signals.next() => return Ok(Outcome::exit(child::code_for_signal(signal))),
    };
    match &job.verify {
        Some(line) if !checks.iter().any(|check| check.status.is_failure()) => {
            checks.extend(proving.verify(line, &baselines, &context, &mut signals).await);
        }
        None if baselines.is_empty() => {
            checks.push(proof::nothing_to_prove(job));
        }
        _ => {}
    }
    proving.finish(checks).await
}

impl Proving<'_> {
    /// The command may have run for days.
    fn now(&self) -> Time {
        let elapsed =
            TimeDelta::try_seconds(i64::try_from(self.began.elapsed().as_secs()).unwrap_or(0));
        self.invocation.flags.now.unwrap_or(after(self.invocation.now, elapsed.unwrap_or_default()))
    }

    /// The job's code must not be able to say for itself that all is well.
    fn prepare<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        if self.invocation.environment.variable(alerts::STEP).is_some() {
            command.env("GITHUB_OUTPUT", "/dev/null").env_remove(alerts::STEP);
            for input in self.invocation.environment.starting_with("INPUT_").keys() {
                command.env_remove(input);
            }
        }
        command.env_remove(alerts::HEARTBEAT_URL).env_remove(alerts::WEBHOOK_URL);
        command.current_dir(&self.invocation.flags.directory)
    }

    async fn context(&self) -> Result<Context, Failure> {
        let network = Network::open(self.invocation).await?;
        Ok(network.local_context(self.invocation, &network.budget)?.0)
    }

    async fn baselines(&self) -> Result<Vec<Baseline>, Failure> {
        let (context, mut outputs) = (self.context().await?, self.job.outputs.clone());
        outputs.retain(|output| !comes_later(self.job, output, &context));
        if self.flags.command.is_empty() {
            let start = self.start(&context);
            return Ok(outputs
                .iter()
                .map(|output| Baseline::since(output, &start, &context))
                .collect());
        }
        let facts = Facts::default();
        let ask = || together(outputs.iter().map(|output| facts.ask(Observe(output.clone()))));
        let seen = facts.resolve(&context, ask).await;
        let seen = seen.unwrap_or_else(|why| vec![Err(why); outputs.len()]);
        let mut baselines = Vec::new();
        for (output, seen) in outputs.iter().zip(seen) {
            let seen = seen.map(Rc::unwrap_or_clone);
            if !self.invocation.flags.quiet {
                console::complain(&terminal(&format!(
                    "freshdog: {}",
                    proof::previous(output, &seen, self.invocation.now)
                )));
            }
            baselines.push(Baseline::before(output, &seen, &context).await);
        }
        Ok(baselines)
    }

    fn start(&self, context: &Context) -> Start {
        const WRAP: &str = "run the work through freshdog, as `freshdog prove JOB -- COMMAND`";
        let of_actions = self.invocation.environment.variable("GITHUB_SHA");
        let named =
            self.flags.from.clone().or(of_actions.clone()).unwrap_or_else(|| "HEAD".to_owned());
        let commit = context.checkout().and_then(|checkout| {
            checkout.git.resolve(&named).ok_or_else(|| {
                Unknown::because(format!("this clone lacks the commit `{named}`"))
                    .fix(format!("give --from, or {WRAP}"))
            })
        });
        // Outside Actions a checkout may be months older than the run.
        let time = of_actions.and_then(|_| worktree::start_of_run(&context.checkout().ok()?.git));
        Start {
            commit,
            time: time.ok_or_else(|| Unknown::because("nothing says when the run began").fix(WRAP)),
        }
    }

    async fn examine(&self, baselines: &mut [Baseline], context: &Context) -> Vec<Check> {
        let workflows = context.workflows();
        let cadence = CheckInput::new(self.manifest, &workflows, self.now()).cadence_of(self.job);
        let examined = baselines.iter_mut().map(async |baseline| {
            let output = baseline.output.clone();
            let due =
                Due { job: self.job, output: &output, cadence: cadence.as_ref(), now: self.now() };
            baseline.after(due, context, self.flags.allow_unchanged).await
        });
        join_all(examined).await.concat()
    }

    async fn verify(
        &self,
        line: &str,
        baselines: &[Baseline],
        context: &Context,
        signals: &mut Signals,
    ) -> Vec<Check> {
        let mut command = child::shell(line);
        // Stdout belongs to the job's command and to the report.
        self.prepare(&mut command).stdout(std::io::stderr());
        let failure = child::run(&mut command, signals).await.err().map(|failed| failed.how);
        let mut checks = vec![proof::of_verify(failure.as_deref())];
        for baseline in baselines {
            match baseline.first_altered(context).await {
                Ok(None) => {}
                Ok(Some(name)) => checks.push(proof::altered_by_verify(&baseline.output, &name)),
                Err(why) => checks.push(proof::unknown(&baseline.output, &why)),
            }
        }
        checks
    }

    /// Nothing remembers a proof, so each one that fails is posted.
    async fn post(&self, report: &mut Report) -> Result<(), Failure> {
        let (invocation, network) = (self.invocation, Network::open(self.invocation).await?);
        let (context, repo) = network.local_context(invocation, &network.budget)?;
        let owner = Owner::Manifest(invocation.name_on_github(&invocation.manifest_name()));
        let (flags, scope) =
            (alerts::Options::of_webhook(self.flags.posting.clone()), WriteScope::CreateOnly);
        let telling =
            flags.telling(invocation, (&network, &context), (owner, &self.manifest.alert), scope);
        let Some(telling) = telling.await? else { return Ok(()) };
        let repo = repo.ok().map(|name| name.to_string());
        report.jobs.iter_mut().for_each(|job| job.repo = repo.clone());
        report.checks.iter_mut().for_each(|check| check.repo = repo.clone());
        let alarms = Alarms::of(report, self.manifest, scope, &Links::default(), false);
        telling.channels.deliver(alarms, async |_| false, &mut Posted::new(), report).await;
        report.checks.extend(telling.obstacle);
        Ok(())
    }

    async fn finish(&self, mut checks: Vec<Check>) -> Result<Outcome, Failure> {
        checks.iter_mut().for_each(|check| check.job = Some(self.job.name.clone()));
        examine::cut_to_seconds(&mut checks);
        let runbook = self.job.runbook.clone();
        let job = JobReport { runbook, ..JobReport::new(&self.job.name, None) };
        let mut report = Report::new(self.now(), vec![job], checks);
        if self.flags.command.is_empty()
            && self.flags.from.is_none()
            && self.invocation.environment.variable("GITHUB_SHA").is_none()
        {
            report.notes.push(
                "compared with HEAD; if the job has committed already, give --from COMMIT"
                    .to_owned(),
            );
        }
        if report.verdict() != Verdict::Ok {
            self.post(&mut report).await?;
        }
        let annotations = github::annotations(&report);
        if self.invocation.environment.is_in_actions()
            && self.invocation.flags.format != Format::Github
            && !annotations.is_empty()
        {
            console::complain(annotations.trim_end());
        }
        Ok(Outcome::of_report(self.invocation, &report))
    }
}
