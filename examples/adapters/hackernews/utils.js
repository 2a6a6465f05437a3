import { CommandExecutionError, TimeoutError } from "@agentrhq/webcmd/errors";

const TRIES = 3;

export async function getJson(url, seconds) {
  for (let tried = 0; tried < TRIES; tried++) {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), seconds * 1000);
    try {
      const reply = await fetch(url, { signal: controller.signal });
      if (!reply.ok) throw new CommandExecutionError(`Hacker News answered ${reply.status}`);
      return await reply.json();
    } catch (error) {
      if (error.name !== "AbortError") throw error;
    } finally {
      clearTimeout(timer);
    }
  }
  throw new TimeoutError("Hacker News", seconds);
}

export function checkStory(item) {
  if (typeof item?.title !== "string") throw new CommandExecutionError(`item ${item?.id} has no title`);
  return item;
}
