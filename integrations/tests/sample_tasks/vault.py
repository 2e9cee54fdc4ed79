import verifiers.v1 as vf


class Vault(vf.Toolset[vf.ToolsetConfig]):
    @vf.tool
    def unlock(self, key: int) -> str:
        """Gives the number behind a key."""
        return str(key * 6)


if __name__ == "__main__":
    Vault.run()
