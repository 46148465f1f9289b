"""The hot tier: ledger rules, salience, selection and rendering. Pure functions of their inputs."""
