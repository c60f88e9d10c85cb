from stereolint.cli import main

main()
