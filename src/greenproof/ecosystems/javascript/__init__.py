"""JavaScript and TypeScript, with Jest, Vitest, Mocha and the runners of Node and Deno."""
