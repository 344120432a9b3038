fn main() -> std::process::ExitCode {
    freshdog::run(std::env::args_os())
}
