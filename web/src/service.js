// Calls to a ringcut service.

/** @import { Fields, FieldValue, Job, ProblemBody } from "./types.js" */

const RETRY_DELAYS = [500, 2000];
const UNREACHABLE = {
  code: "unreachable",
  detail: "ringcut does not answer. Check that it is still running, then try again.",
};

/** A refusal by the service, or a job's failure. Its message is written for users. */
export class Problem extends Error {
  /** @param {ProblemBody} body */
  constructor({ code, detail, field }) {
    super(detail);
    this.code = code;
    this.field = field;
  }
}

/** @type {(error: unknown, ...codes: string[]) => boolean} */
export const isProblem = (error, ...codes) =>
  error instanceof Problem && codes.includes(error.code);

/** @param {Job} job */
export const hasEnded = (job) => job.finished_at !== null;

/** @param {Job} job */
export const readingOf = ({ input }) => input.images ?? input.image ?? input.probability;

/**
 * The parts of a form, in order.
 * @param {Fields} fields
 * @returns {[string, FieldValue][]}
 */
export function partsOf(fields) {
  return Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().map((value) => /** @type {[string, FieldValue]} */ ([name, value])),
  );
}

export class Service {
  /**
   * @param {string} url
   * @param {string} key
   */
  constructor(url, key = "") {
    this.url = url.replace(/\/$/, "");
    this.key = key;
  }

  /** @returns {Record<string, string>} */
  get #authorization() {
    return this.key ? { Authorization: `Bearer ${this.key}` } : {};
  }

  /**
   * @param {string} path
   * @param {{method?: string, signal?: AbortSignal, headers?: Record<string, string>}} options
   */
  async fetch(path, options = {}) {
    const headers = { ...options.headers, ...this.#authorization };
    const response = await fetch(this.url + path, { ...options, headers }).catch((error) => {
      throw options.signal?.aborted ? error : new Problem(UNREACHABLE);
    });
    if (!response.ok) throw problemOf(response.status, await response.text());
    return response;
  }

  /** @param {string} path */
  async json(path) {
    return (await this.fetch(path)).json();
  }

  /** @param {string} path */
  async blob(path) {
    return (await this.fetch(path)).blob();
  }

  /** @type {(id: string) => Promise<Job>} */
  job = (id) => this.json(pathOf(id));

  /** @param {string} id */
  cancel = (id) => this.fetch(`${pathOf(id)}/cancel`, { method: "POST" });

  /** @param {string} id */
  delete = (id) => this.fetch(pathOf(id), { method: "DELETE" });

  /**
   * Posts to `/v1/jobs/{route}`. All tries share an idempotency key, so they make one job.
   * @param {string} route
   * @param {Fields} fields
   * @param {{wait?: number, onProgress?: (share: number) => void}} options
   * @returns {Promise<Job>}
   */
  async submit(route, fields, { wait = 0, onProgress } = {}) {
    const form = new FormData();
    for (const [name, value] of partsOf(fields)) {
      form.append(name, value instanceof File ? value : String(value));
    }
    const headers = {
      ...this.#authorization,
      Prefer: `wait=${wait}`,
      "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
    };
    const send = () => post(`${this.url}/v1/jobs/${route}`, headers, form, onProgress);
    for (const delay of RETRY_DELAYS) {
      try {
        return await send();
      } catch (error) {
        if (!isProblem(error, "unreachable", "unavailable")) throw error;
        await pause(delay);
      }
    }
    return send();
  }

  /**
   * Submits a job and waits for it to succeed.
   * @param {string} route
   * @param {Fields} fields
   */
  async run(route, fields) {
    let job = await this.submit(route, fields, { wait: 30 });
    if (!hasEnded(job)) for await (job of this.follow(job.id));
    if (job.status === "succeeded") return job;
    throw new Problem(job.error ?? { code: "canceled", detail: "The job was canceled." });
  }

  /**
   * The job after each change, until it ends. It outlasts a restart of the service.
   * @param {string} id
   * @param {AbortSignal} [signal]
   * @returns {AsyncGenerator<Job>}
   */
  async *follow(id, signal) {
    for (;;) {
      try {
        for await (const line of linesOf(await this.fetch(`${pathOf(id)}/progress`, { signal }))) {
          if (!line.startsWith("data:")) continue;
          const job = JSON.parse(line.slice("data:".length));
          yield job;
          if (hasEnded(job)) return;
        }
      } catch (error) {
        if (signal?.aborted) return;
        // A connection that breaks in mid-stream gives a TypeError.
        const isPassing = isProblem(error, "unreachable", "unavailable");
        if (!isPassing && !(error instanceof TypeError)) throw error;
      }
      await pause(1000);
    }
  }
}

/** @param {string} id */
export const pathOf = (id) => `/v1/jobs/${encodeURIComponent(id)}`;

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * A proxy in front of the service may answer with a page of its own.
 * @param {number} status
 * @param {string} body
 */
function problemOf(status, body) {
  try {
    return new Problem(JSON.parse(body));
  } catch {
    const code = status >= 500 ? "unavailable" : "refused";
    return new Problem({ code, detail: `The server answered with HTTP status ${status}.` });
  }
}

/**
 * Unlike fetch, XMLHttpRequest reports an upload's progress.
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {FormData} form
 * @param {(share: number) => void} [onProgress]
 * @returns {Promise<Job>}
 */
function post(url, headers, form, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onerror = () => reject(new Problem(UNREACHABLE));
    request.onload = () => {
      if (request.status === 202) resolve(JSON.parse(request.responseText));
      else reject(problemOf(request.status, request.responseText));
    };
    request.send(form);
  });
}

/** @param {Response} response */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}
