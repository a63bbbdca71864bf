import { render } from "preact";
import { App } from "./app.js";
import { followAddress } from "./route.js";
import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/top-bar.css";
import "./styles/list.css";
import "./styles/detail.css";
import "./styles/parts.css";
import "./styles/builds.css";
import "./styles/worktrees.css";
import "./styles/graph.css";
import "./styles/diff.css";

followAddress();
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "app" })));
