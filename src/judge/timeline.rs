//! What a timeline shows of a job.
