//! Facts about many repositories, read together.
