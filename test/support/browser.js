// The page in a real Chromium. Every visit also proves that the page logs no error and asks no other origin.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { outerEnvironment } from "./repo.js";
import { afterTest, test, withSelection } from "./suite.js";

const NAMES = [outerEnvironment.MFC_TEST_BROWSER, "chromium", "chromium-browser", "google-chrome"];
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];
/** Chromium itself logs each request that fails. */
const FAILED_REQUEST = /^(Failed to load resource|WebSocket connection to)/;
const MOST_TABS = 80;

const find = (name) => spawnSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).stdout.trim();
const executablePath = NAMES.filter(Boolean).map(find).find(Boolean);
let browser;
let faults;
let testsLeft = 0;

/** Declares a test that needs Chromium. The tests of a file share one, which the last of them closes. */
export const browserTest = withSelection((title, body) => {
  testsLeft += 1;
  // The selection is already made, and a sweep is never left out.
  test.given(executablePath !== undefined, "Chromium").sweep(title, async () => {
    faults = [];
    afterTest(() => (testsLeft -= 1) === 0 && browser?.close());
    await body();
    assert.deepEqual(faults, []);
  });
});

/** Opens the page as `serve` links to it, and then goes to `route`. `mayFail` allows requests that are refused. */
export async function visit(server, route, { token = server.token, mayFail = false, ...options } = {}) {
  browser ??= await chromium.launch({ executablePath, args: QUIET });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  afterTest(() => context.close());
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const found = faults;
  const noteAddress = (url) => new URL(url).host === new URL(server.url).host || found.push(`a request to ${url}`);
  context.on("request", (request) => noteAddress(request.url()));
  page.on("websocket", (socket) => noteAddress(socket.url()));
  page.on("pageerror", (error) => found.push(error.stack));
  page.on("console", (message) => {
    const isExpected = mayFail && FAILED_REQUEST.test(message.text());
    if (message.type() === "error" && !isExpected) found.push(message.text());
  });
  await page.goto(`${server.url}/${token ? `#token=${token}` : ""}`);
  if (token === server.token) await page.locator(".connection.live").waitFor();
  if (route) await page.evaluate((hash) => void (location.hash = hash), `#/${route}`);
  return page;
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const reaches = (page, state) => page.locator(".title-row > .status", { hasText: state }).waitFor();
export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

export const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

/** Reaches an element as a keyboard must. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; !(await isFocused(locator)); presses += 1) {
    assert.ok(presses < MOST_TABS, `Tab never reaches ${locator}`);
    await locator.page().keyboard.press("Tab");
  }
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, [], `in ${colorScheme}:\n${found.join("\n")}`);
  }
}
