"""ouro as a harness for verifiers and as an agent for Harbor."""
