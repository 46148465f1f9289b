from hotcold.cli.main import main

main()
