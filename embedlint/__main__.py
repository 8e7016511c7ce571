from embedlint.cli.main import main

main()
