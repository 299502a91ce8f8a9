// Calls a `Service` on another thread.

import { MassforgeError } from "./interop.js";
import type { Reply, Request, Service } from "./service.js";
import type { Progress } from "./types.js";

/** What Node and browsers do differently. */
export interface Platform {
  module: WebAssembly.Module;
  cores: number;
  spawn(
    onReply: (reply: Reply) => void,
    onFailure: (error: Error) => void,
  ): { postMessage(request: Request): void; terminate(): unknown };
}

export class Thread {
  onProgress: ((progress: Progress) => void) | undefined;
  readonly #worker: ReturnType<Platform["spawn"]>;
  #waiting: { resolve(value: unknown): void; reject(reason: unknown): void } | undefined;
  #ending: { reason: unknown } | undefined;

  /** It lives until the signal is aborted. */
  static async start(platform: Platform, signal: AbortSignal): Promise<Thread> {
    signal.throwIfAborted();
    const thread = new Thread(platform);
    signal.addEventListener("abort", () => thread.#end(signal.reason));
    await thread.call("start", platform.module);
    return thread;
  }

  private constructor(platform: Platform) {
    this.#worker = platform.spawn(
      (reply) => this.#receive(reply),
      (error) => this.#end(error),
    );
  }

  /** Makes one call at a time. */
  call<Method extends keyof Service>(
    method: Method,
    ...values: Parameters<Service[Method]>
  ): Promise<ReturnType<Service[Method]>> {
    return new Promise((resolve, reject) => {
      if (this.#ending) return reject(this.#ending.reason);
      this.#waiting = { resolve, reject };
      this.#worker.postMessage({ method, values });
    });
  }

  #receive(reply: Reply) {
    if (this.#ending) return;
    if ("value" in reply) return this.#waiting?.resolve(reply.value);
    if ("error" in reply) return this.#end(new MassforgeError(reply.error, reply));
    try {
      this.onProgress?.(reply.progress);
    } catch (thrown) {
      this.#end(thrown);
    }
  }

  #end(reason: unknown) {
    this.#ending ??= { reason };
    this.#worker.terminate();
    this.#waiting?.reject(reason);
  }
}
