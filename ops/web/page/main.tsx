import { render } from "preact";
import { IsLive } from "./api-client.ts";
import { App } from "./app.tsx";
import { Morning } from "./morning.tsx";

const embedded = document.getElementById("morning")?.textContent;

render(
  embedded ? (
    <IsLive.Provider value={false}>
      <main>
        <Morning view={JSON.parse(embedded)} />
      </main>
    </IsLive.Provider>
  ) : (
    <App />
  ),
  document.getElementById("page") ?? document.body,
);
