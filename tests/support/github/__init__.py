"""A fake for GitHub on loopback: `server.GitHubServer`. Each area of the API is a module in `areas/`."""
