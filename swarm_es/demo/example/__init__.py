"""The demo's ant and scorer. They are copied into its run dir, and import nothing of swarm_es."""
