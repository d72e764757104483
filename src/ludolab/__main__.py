from ludolab.cli import main

main()
