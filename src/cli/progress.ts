import type { WriteStream } from "node:tty";
import type { MfcEvent } from "../index.js";
import { duration, inline, printable } from "./render/text.js";

const FRAMES = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const FRAME_MS = 100;
const ERASE_LINE = "\r\x1b[K";
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

/** One line that says what is happening now. It is erased at the end, so that the answer stands alone. */
export class Progress {
  private activity: { title: string; since: number; lastOutput: string } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private frame = 0;
  private isHiddenUntilPlan = false;
  private isSilent = false;

  constructor(private readonly stream: WriteStream) {}

  /** Hides the line while the user's command runs and prints its own output, until there is a plan. */
  hideUntilPlan(): void {
    this.isHiddenUntilPlan = true;
  }

  /** Hides the line whatever happens, or allows it again. */
  setSilent(isSilent: boolean): void {
    this.isSilent = isSilent;
    this.stop();
  }

  onEvent(event: MfcEvent): void {
    if (this.isSilent) return;
    if (event.type === "task:started") this.show(`${event.taskId}: ${event.title}`);
    if (event.type === "task:failed")
      this.printLine(`${event.taskId}, attempt ${event.attempt}: ${event.error.message}`);
    if (event.type === "task:completed") this.printLine(`${event.taskId} is done`, "Generating");
    if (event.type === "plan:executing") this.isHiddenUntilPlan = false;
    if (event.type === "check:started" && this.isHiddenUntilPlan) return this.stop();
    if (event.type === "plan:progress" || event.type === "plan:waiting") this.show(event.message);
    if (event.type === "check:started") this.show(`Running ${event.name}`);
    if (event.type === "check:finished") this.stop();
    if (event.type === "check:output" && this.activity) {
      const lines = printable(event.text.slice(-2000)).trim().split("\n");
      this.activity.lastOutput = lines.at(-1)?.trim() || this.activity.lastOutput;
    }
  }

  stop(): void {
    if (this.timer) this.stream.write(ERASE_LINE);
    clearInterval(this.timer);
    this.timer = this.activity = undefined;
  }

  /** Prints a line that is not erased, so that a long build leaves a history. */
  private printLine(text: string, next = "Trying again"): void {
    this.stream.write(`${ERASE_LINE}${inline(text)}\n`);
    this.show(next);
  }

  private show(title: string): void {
    this.activity = { title, since: performance.now(), lastOutput: "" };
    this.timer ??= setInterval(() => this.draw(), FRAME_MS).unref();
    this.draw();
  }

  private draw(): void {
    if (!this.activity) return;
    const { title, since, lastOutput } = this.activity;
    const elapsed = performance.now() - since;
    const parts = [
      FRAMES[(this.frame += 1) % FRAMES.length],
      title,
      elapsed < 1000 ? "" : duration(elapsed),
      lastOutput,
    ];
    const line = inline(parts.filter(Boolean).join("  ")).slice(0, (this.stream.columns || 80) - 1);
    this.stream.write(ERASE_LINE + NO_WRAP + line + WRAP);
  }
}
