// Sends a file to the server, with progress, which `fetch` cannot give for a request.

import { ApiError, authorization, query, request } from "../api.js";
import { fill, h } from "../dom.js";
import { count, rounded } from "../format.js";
import { icon } from "../icons.js";
import { sentence } from "./sentence.js";

export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  const unit = ["bytes", "KB", "MB", "GB"][power];
  return `${rounded(size / 1024 ** power, 3)} ${unit}`;
}

function sendFile(file, options, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const sending = new XMLHttpRequest();
    sending.open("POST", `api/v1/uploads${query({ name: file.name, ...options })}`);
    for (const header of Object.entries(authorization())) sending.setRequestHeader(...header);
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
    sending.onload = () => {
      const { status, response } = sending;
      if (status === 201) resolve(response);
      else reject(new ApiError(response?.detail ?? `Situate answered ${status}.`, status));
    };
    sending.onerror = () => reject(new ApiError("Situate did not answer. Choose the file again."));
    sending.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
}

/** A place to choose or drop a file, or all the files of one log. It calls `onSent` with the server's upload. */
export function filePicker({ title, purpose, mostBytes, onSent, signal }) {
  const multiple = purpose === "log";
  const input = h("input.unseen", { type: "file", multiple, onchange: () => send(input.files) });
  const ondrop = (event) => {
    event.preventDefault();
    send(event.dataTransfer.files);
  };
  const place = h(
    `label.drop.${purpose}`,
    { ondragover: (event) => event.preventDefault(), ondrop },
    input,
    icon("upload"),
    h("strong", title),
    h("span.soft", multiple ? "or drop its files here, all at once" : "or drop it here"),
  );
  const [progress, failure] = [h("div.stack.tight"), h("p.failure", { role: "alert" })];

  async function send(chosen) {
    const files = [...chosen].slice(0, multiple ? undefined : 1);
    if (!files.length) return;
    const size = files.reduce((sum, file) => sum + file.size, 0);
    const what = files.length > 1 ? count(files.length, "file") : files[0].name;
    const cancel = new AbortController();
    const bar = h("progress", { "aria-label": "Sent", value: 0, max: size || 1 });
    const stop = h("button.small", { onclick: () => cancel.abort() }, "Cancel");
    fill(failure);
    fill(progress, h("div.row.apart", `Sending ${what} (${bytes(size)})`, stop), bar);
    place.hidden = true;
    let upload;
    try {
      const large = files.find((file) => file.size > mostBytes)?.name;
      if (large)
        throw new Error(`${large} is over the limit of ${bytes(mostBytes)}. Split or gzip it.`);
      const either = AbortSignal.any([signal, cancel.signal]);
      for (const file of files) {
        const shown = (share) => (bar.value = (upload?.size ?? 0) + share * file.size);
        upload = await sendFile(file, { purpose, part_of: upload?.id }, shown, either);
      }
      onSent(upload);
    } catch (error) {
      // Part of a log must not be mistaken for all of it.
      if (upload) request(`uploads/${upload.id}`, { method: "DELETE" }).catch(() => {});
      if (error.name !== "AbortError") fill(failure, sentence(error.message));
    }
    fill(progress);
    place.hidden = false;
    input.value = "";
  }

  return h("div.stack.tight", place, progress, failure);
}
