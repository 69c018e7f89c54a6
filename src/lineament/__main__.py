from lineament.cli import main

main()
