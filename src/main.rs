fn main() -> std::process::ExitCode {
    kimi_tmux::main()
}
