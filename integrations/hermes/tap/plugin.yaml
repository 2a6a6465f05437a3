name: tap
version: 0.1.0
description: Websites as typed commands, and any page as Markdown, through the tap command.
provides_tools:
  - tap_list
  - tap_run
  - tap_read
  - tap_crawl
  - tap_next_page
