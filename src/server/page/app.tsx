import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { BuildList } from "./builds/build-list.js";
import { BuildView } from "./builds/build-view.js";
import { followEvents, server } from "./data/feed.js";
import { useStore } from "./data/store.js";
import { access } from "./data/token.js";
import { Announcer } from "./parts/announcer.js";
import { PlanList } from "./plans/plan-list.js";
import { PlanView } from "./plans/plan-view.js";
import { route } from "./route.js";
import { SignIn } from "./sign-in.js";
import { TopBar } from "./top-bar.js";
import { Overview } from "./worktrees/overview.js";

const NOTHING_CHOSEN = {
  plans: "Choose a plan to see its order, its checks and its diff.",
  builds: "Choose a build to follow its tasks, or start one from a task list.",
};

function ListAndDetail({ section, id }: { section: keyof typeof NOTHING_CHOSEN; id: string | undefined }): VNode {
  const [List, View] = section === "plans" ? [PlanList, PlanView] : [BuildList, BuildView];
  return (
    <main class={id === undefined ? "panes" : "panes has-detail"}>
      <List />
      <div class="detail" key={`${section}/${id}`}>
        {id === undefined ? <p class="placeholder">{NOTHING_CHOSEN[section]}</p> : <View id={id} />}
      </div>
    </main>
  );
}

function Workspace(): VNode {
  const { section, id } = useStore(route);
  return (
    <>
      <TopBar />
      {section === "worktrees" ? (
        <main class="detail">
          <Overview />
        </main>
      ) : (
        <ListAndDetail section={section} id={id} />
      )}
      <Announcer />
    </>
  );
}

export function App(): VNode {
  const { token, wasRefused = false } = useStore(access);
  useEffect(() => (token === undefined ? server.set(undefined) : followEvents(token)), [token]);
  return token === undefined ? <SignIn wasRefused={wasRefused} /> : <Workspace key={token} />;
}
