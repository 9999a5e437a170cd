"""`python -m swarm_es`."""

from swarm_es.cli import main

if __name__ == "__main__":
    main()
