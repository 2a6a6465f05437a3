/** Each browserless command of OpenCLI that the saved replies can feed. */
export const FED = `arxiv author Smith
  arxiv paper 1706.03762
  arxiv recent cs.CL
  arxiv search testing --limit 7
  bbc news
  devto tag rust
  devto top --limit 3
  devto user ben
  github-trending repos
  github-trending repos --language rust --since weekly
  hackernews read 41235038
  hackernews search rust
  hackernews top
  lobsters hot
  stackoverflow bounties
  stackoverflow hot
  stackoverflow related 1
  stackoverflow search android
  stackoverflow tag android
  stackoverflow unanswered
  stackoverflow user jon`.split(/\s*\n\s*/);
