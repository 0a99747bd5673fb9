/** Ways to use Tickwire from outside its checkout. */
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { CHECKOUT, run } from "../support/shell.ts";

/** Clones the files as they are now, through a repository of its own, so they need no commit. */
export async function cloneInto(folder: string, name: string): Promise<string> {
  const origin = `${folder}/origin.git`;
  const git = ["git", "--git-dir", origin, "--work-tree", CHECKOUT];
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  await run(folder, "git", "init", "--bare", origin);
  await run(CHECKOUT, ...git, "add", ".");
  await run(CHECKOUT, ...git, ...author, "commit", "--no-gpg-sign", "--no-verify", "-m", "All");
  await run(folder, "git", "clone", pathToFileURL(origin).href, name);
  return `${folder}/${name}`;
}

export async function shows(page: Page, ...texts: string[]): Promise<void> {
  for (const text of texts) await page.getByText(text).first().waitFor();
}
