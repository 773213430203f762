// A worker's script, which the build puts into the package as a text.
import { type Jobs, jobs } from "./jobs.js";

/** A message costs the page, so the replies of one task go together. */
const replies: [number: number, outcome: unknown][] = [];

const channel = new MessageChannel();

channel.port1.onmessage = (): void => {
  const transfer = replies.flatMap(([, outcome]) => (outcome instanceof Uint8Array ? outcome.buffer : []));
  postMessage(replies.splice(0), { transfer });
};

async function answer(number: number, name: keyof Jobs, words: unknown[]): Promise<void> {
  let outcome;
  try {
    outcome = await (jobs[name] as (...words: unknown[]) => unknown)(...words);
  } catch {
    // The page does the job itself, and so finds the cause.
  }
  // A job without a number wants no reply.
  if (number && replies.push([number, outcome]) === 1) {
    channel.port2.postMessage(0);
  }
}

onmessage = ({ data }: MessageEvent<Parameters<typeof answer>[]>): void => data.forEach((job) => void answer(...job));
