//! `freshdog prove`.

use std::ffi::OsString;
use std::time::Instant;

use chrono::TimeDelta;
use futures_util::future::join_all;
use tokio::process::Command;

use super::connect::Network;
use super::manifest_file::find_job;
use super::shared::{Context, variable};
use super::{Failure, actions, output};
use crate::evidence::outputs::Observe;
use crate::evidence::{Question, Sources, Unknown, workflows, worktree};
use crate::judge::age::Due;
use crate::judge::{Case, proof};
use crate::manifest::{Job, Manifest};
use crate::prove::child::{self, Failed, Signals};
use crate::prove::{Start, Witness};
use crate::report::{Check, Format, JobReport, Report, Status, Via, github};
use crate::rule::Rule;
use crate::schedule::{Time, after};
use crate::text::escape::terminal;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  freshdog prove backup -- ./backup.sh    Run it, and fail unless its outputs changed
  freshdog prove scout                    As a last step: compare with the run's first commit")]
pub struct Flags {
    /// The job, as the manifest names it
    job: String,

    /// Accept an output that was rewritten with the same content
    #[arg(long)]
    allow_unchanged: bool,

    /// Without a command, the commit that the run started from [default: GITHUB_SHA, else HEAD]
    #[arg(long, value_name = "COMMIT", conflicts_with = "command")]
    from: Option<String>,

    /// The command that does the work. It runs in the directory checked
    #[arg(last = true)]
    command: Vec<OsString>,
}

struct Proving<'a> {
    flags: &'a Flags,
    context: &'a Context,
    manifest: &'a Manifest,
    job: &'a Job,
    began: Instant,
}

pub async fn run(flags: Flags, context: &Context) -> Result<u8, Failure> {
    let manifest = context.read_manifest()?;
    let job = find_job(&manifest, &flags.job)?;
    let proving =
        Proving { flags: &flags, context, manifest: &manifest, job, began: Instant::now() };
    let is_empty = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase())).is_none();
    let missing = job.credentials.iter().filter(|declared| {
        declared.required && !flags.command.is_empty() && is_empty(&declared.name)
    });
    let missing: Vec<Check> = missing.map(proof::missing_credential).collect();
    if !missing.is_empty() {
        return proving.finish(missing, true);
    }

    let mut witnesses = proving.witnesses().await?;
    let mut signals = Signals::listen();
    if let Some((program, arguments)) = flags.command.split_first() {
        let mut command = Command::new(program);
        if let Err(Failed { code, how }) =
            child::run(command.args(arguments).current_dir(&context.flags.directory), &mut signals)
                .await
        {
            proving.finish(
                vec![own_check(Status::Broken, "command", format!("the command {how}"))],
                false,
            )?;
            return Ok(code);
        }
    }
    // Opened anew: the deadline is for freshdog's reads, not for the job.
    let sources = proving.sources().await?;
    let mut checks = tokio::select! {
        checks = proving.examine(&mut witnesses, &sources) => checks,
        signal = signals.next() => return Ok(child::code_for_signal(signal)),
    };
    match &job.verify {
        Some(line) if !checks.iter().any(|check| check.status.is_failure()) => {
            checks.extend(proving.verify(line, &witnesses, &sources, &mut signals).await);
        }
        None if job.outputs.is_empty() => {
            let why = Unknown::because("the job has no output and no `verify`")
                .fix("give it one in the manifest");
            checks.push(why.check(Rule::Proof, &job.name, "whether the work was done").at(&job.at));
        }
        _ => {}
    }
    proving.finish(checks, false)
}

fn own_check(status: Status, subject: &str, message: String) -> Check {
    Check::new(Rule::Proof, status, subject, message).via(Via::Command)
}

impl Proving<'_> {
    /// The command may have run for days.
    fn now(&self) -> Time {
        let elapsed =
            TimeDelta::try_seconds(i64::try_from(self.began.elapsed().as_secs()).unwrap_or(0));
        self.context.flags.now.unwrap_or(after(self.context.now, elapsed.unwrap_or_default()))
    }

    async fn sources(&self) -> Result<Sources, Failure> {
        let network = Network::open(self.context).await?;
        Ok(network.local_sources(self.context, &network.budget)?.0)
    }

    async fn witnesses(&self) -> Result<Vec<Witness>, Failure> {
        let (sources, outputs) = (self.sources().await?, &self.job.outputs);
        if self.flags.command.is_empty() {
            let start = self.start(&sources);
            return Ok(outputs
                .iter()
                .map(|output| Witness::since(output, &start, &sources))
                .collect());
        }
        let questions: Vec<Observe> = outputs.iter().cloned().map(Observe).collect();
        let mut witnesses = Vec::new();
        for (output, seen) in outputs.iter().zip(Observe::read_all(&questions, &sources).await) {
            if !self.context.flags.quiet {
                output::complain(&terminal(&format!(
                    "freshdog: {}",
                    proof::previous(output, &seen, self.context.now)
                )));
            }
            witnesses.push(Witness::before(output, &seen, &sources).await);
        }
        Ok(witnesses)
    }

    fn start(&self, sources: &Sources) -> Start {
        const WRAP: &str = "run the work through freshdog, as `freshdog prove JOB -- COMMAND`";
        let of_actions = variable("GITHUB_SHA");
        let named =
            self.flags.from.clone().or(of_actions.clone()).unwrap_or_else(|| "HEAD".to_owned());
        let commit = sources.checkout().and_then(|checkout| {
            checkout.git.resolve(&named).ok_or_else(|| {
                Unknown::because(format!("this clone lacks the commit `{named}`"))
                    .fix(format!("give --from, or {WRAP}"))
            })
        });
        // Outside Actions a checkout may be months older than the run.
        let time = of_actions.and_then(|_| worktree::start_of_run(&sources.checkout().ok()?.git));
        Start {
            commit,
            time: time.ok_or_else(|| Unknown::because("nothing says when the run began").fix(WRAP)),
        }
    }

    async fn examine(&self, witnesses: &mut [Witness], sources: &Sources) -> Vec<Check> {
        let workflows =
            workflows::read_checkout(&self.context.flags.directory).map_err(Unknown::because);
        let cadence = Case::new(self.manifest, &workflows, self.now()).cadence_of(self.job);
        let examined = witnesses.iter_mut().map(async |witness| {
            let output = witness.output.clone();
            let due =
                Due { job: self.job, output: &output, cadence: cadence.as_ref(), now: self.now() };
            witness.after(due, sources, self.flags.allow_unchanged).await
        });
        join_all(examined).await.concat()
    }

    async fn verify(
        &self,
        line: &str,
        witnesses: &[Witness],
        sources: &Sources,
        signals: &mut Signals,
    ) -> Vec<Check> {
        let mut command = child::shell(line);
        // Stdout belongs to the job's command and to the report.
        command.current_dir(&self.context.flags.directory).stdout(std::io::stderr());
        let mut checks = vec![match child::run(&mut command, signals).await {
            Ok(()) => own_check(Status::Ok, "verify", "`verify` passed".to_owned()),
            Err(failed) => own_check(
                Status::Broken,
                "verify",
                format!("`verify` {}; what it printed is above", failed.how),
            ),
        }];
        for witness in witnesses {
            match witness.first_altered(sources).await {
                Ok(None) => {}
                Ok(Some(name)) => {
                    let message =
                        format!("`verify` altered {name}, and the verifier may not mend the work");
                    checks.push(
                        own_check(Status::Broken, &witness.output.subject, message)
                            .fix("move that change into the job's command"),
                    );
                }
                Err(why) => checks.push(proof::unknown(&witness.output, &why)),
            }
        }
        checks
    }

    fn finish(&self, mut checks: Vec<Check>, must_annotate: bool) -> Result<u8, Failure> {
        checks.iter_mut().for_each(|check| check.job = Some(self.job.name.clone()));
        let mut report =
            Report::new(self.now(), vec![JobReport::new(&self.job.name, None, &checks)], checks);
        if self.flags.command.is_empty()
            && self.flags.from.is_none()
            && variable("GITHUB_SHA").is_none()
        {
            report.notes.push(
                "compared with HEAD; if the job has committed already, give --from COMMIT"
                    .to_owned(),
            );
        }
        let annotations = github::annotations(&report);
        if (must_annotate || actions::is_in_actions())
            && self.context.flags.format != Format::Github
            && !annotations.is_empty()
        {
            output::complain(annotations.trim_end());
        }
        output::emit(self.context, &report)
    }
}
