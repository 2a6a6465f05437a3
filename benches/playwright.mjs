/// <reference lib="dom" />
// GitHub trending as a Playwright script gets it: launch, load, extract, close. Its argument is the peers' folder.
import { createRequire } from "node:module";
import path from "node:path";

const { chromium } = createRequire(path.join(process.argv[2], "package.json"))("playwright-core");

function extract() {
  return [...document.querySelectorAll("article.Box-row")].map((article) => ({
    repo: article.querySelector("h2 a")?.getAttribute("href")?.slice(1),
    description: article.querySelector("p")?.textContent?.trim(),
    stars: Number(article.querySelector("a[href$='/stargazers']")?.textContent?.replace(/\D/g, "")),
  }));
}

const browser = await chromium.launch({
  executablePath: process.env.TAP_CHROME,
  args: process.env.TAP_CHROME_ARGS?.split(" "),
});
try {
  const page = await browser.newPage();
  await page.goto("https://github.com/trending", { waitUntil: "domcontentloaded" });
  console.log(JSON.stringify(await page.evaluate(extract)));
} finally {
  await browser.close();
}
