from swarm_es.cli import main

main()
