from pedcast.cli.app import main

main()
