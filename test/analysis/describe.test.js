import assert from "node:assert/strict";
import { createChangePlan, executeChangePlan, FileAnalyzer } from "git-mfc";
import { makeRepo, Repo, scratchFolder, test } from "../support/repo.js";

const ALL = ["database", "api", "ui"];
const AUTH = "User authentication with JWT tokens";

/** `files` is paths with a space between them, or texts by path. */
function folderWith(...files) {
  const folder = new Repo(scratchFolder());
  for (const some of files) {
    folder.write(typeof some === "string" ? Object.fromEntries(some.split(/\s+/).map((file) => [file, "\n"])) : some);
  }
  return folder;
}

const identify = (folder, description, affectedAreas, more) =>
  new FileAnalyzer(folder.root).identifyChanges({ description, affectedAreas, ...more });
/** `+` creates and `~` modifies. */
const brief = (files) => files.map(({ operation, path }) => (operation === "create" ? "+" : "~") + path).join(" ");
const filesOf = (plan) => plan.phases.flatMap((phase) => phase.files);

test("with no conventions, the defaults, each after what it uses", () => {
  const files = identify(folderWith(), AUTH);
  const [type, migration, routes] = [
    "server/types/user.ts",
    "database/migrations/001_add_users.sql",
    "server/routes/users.ts",
  ];
  assert.equal(brief(files), `+${type} +${migration} +${routes} +frontend/src/components/UserForm.tsx`);
  assert.deepEqual(
    files.map((file) => file.dependencies),
    [[], [], [type, migration], [type, routes]],
  );
});

test("entities", () => {
  const [empty, shop] = [folderWith(), folderWith("server/types/post.ts server/types/token.ts server/types/user.ts")];
  for (const [text, wanted, folder = empty] of [
    ["add invoices", "invoices"],
    ["Manage people and their addresses", "people addresses"],
    ["Implement CRUD for OrderItem", "order-items"],
    ["Add a shopping cart with Stripe payments", "shopping-carts payments"],
    ["Let users comment on posts", "comments posts"],
    ["As a user, I want to save recipes so that I can find them later", "recipes"],
    ["Products with name, price and description", "products"],
    ["Allow admins to export invoices as CSV", "invoices"],
    ["Add a nickname column to users", "users"],
    ["Show the user's payment methods", "payment-methods"],
    ["Invoice Management System", "invoices"],
    ["Edit blog posts", "blog-posts"],
    ["Edit blog posts", "posts", shop],
    ["Add a user profile page", "users", shop],
    [AUTH, "users", shop],
  ]) {
    const routes = identify(folder, text, ["api"]).map(({ path }) => /([\w-]+)\.ts$/.exec(path)[1]);
    assert.equal(routes.join(" "), wanted, text);
  }
});

test("a text with no entity is refused", () => {
  const texts = [
    "Make it faster",
    "Fix the bug in the login flow",
    "Add dark mode",
    "Add unit tests",
    "Use Redis",
    "?!",
  ];
  for (const text of texts) assert.throws(() => identify(folderWith(), text), { message: /names no entity/ }, text);
});

test("areas are given by any usual name, or inferred", () => {
  const folder = folderWith();
  assert.equal(identify(folder, AUTH, ["DB", "Back-end,frontend"]).length, 4);
  assert.throws(() => identify(folder, AUTH, ["databse"]), {
    code: "INVALID_PLAN",
    message: /Did you mean "database"/,
  });
  assert.equal(brief(identify(folder, "Add an endpoint for orders")), "+server/routes/orders.ts");
  assert.equal(brief(identify(folder, "Show a list of orders on a page")), "+frontend/src/components/OrderList.tsx");
  assert.equal(brief(identify(folderWith("src/routes/posts.ts"), "Add orders")), "+src/routes/orders.ts");
});

test("the next migration follows the last", () => {
  for (const [present, wanted] of [
    ["db/migrations/0041_add_posts.sql db/migrations/0009_x.sql", /^\+db\/migrations\/0042_add_users\.sql$/],
    ["migrations/9-create-posts.js migrations/10-a-b.js", /^\+migrations\/11-create-users\.js$/],
    ["db/migration/V1_9__init.sql db/migration/V1_10__add_x.sql", /^\+db\/migration\/V1_11__add_users\.sql$/],
    [
      "migrations/000002_x.up.sql migrations/000002_x.down.sql",
      /^\S+000003_add_users\.up\.sql \S+000003_add_users\.down\.sql$/,
    ],
    ["db/migrate/20200101000000_create_posts.rb", /^\+db\/migrate\/20[2-9]\d{11}_create_users\.rb$/],
    ["db/migrate/20991231235959_x.rb", /21000101000000_add_users/],
    ["src/migrations/1715028537217-CreatePost.ts", /^\+src\/migrations\/\d{13}-CreateUsers\.ts$/],
    ["migrations/2014_10_12_000000_create_posts_table.php", /\/20[2-9]\d_\d\d_\d\d_\d{6}_create_users_table\.php$/],
    ["alembic/versions/1a31ce608336_add_x.py", /^\+alembic\/versions\/[\da-f]{12}_add_users\.py$/],
    ["migrations/mysql/1_x.sql migrations/sqlite/1_x.sql", /mysql\/2_add_users\.sql \S+sqlite\/2_add_users\.sql$/],
    ["migrations/001_create_users.sql", /^\+migrations\/002_update_users\.sql$/],
    ["db/old_migrations/1_x.sql db/old_migrations/2_x.sql db/migrate/5_x.sql", /^\+db\/migrate\/6_/],
  ]) {
    const files = identify(folderWith(present), "Add users", ["database"]);
    assert.match(brief(files.filter(({ path }) => !path.includes("/types/"))), wanted);
  }
});

const LAYOUTS = {
  "Express with suffixes": [
    [
      "api/models/blogPost.model.js api/controllers/blogPosts.controller.js api/routes/blogPost.routes.js",
      "api/migrations/07_a.js api/index.js web/components/blog-post-form.vue",
      { "api/app.js": 'app.use("/posts", require("./routes/blogPost.routes"));' },
    ],
    `+api/models/orderItem.model.js +api/migrations/08_add_order_items.js +api/controllers/orderItems.controller.js
     +api/routes/orderItem.routes.js ~api/app.js +web/components/order-item-form.vue`,
  ],
  "Next.js with Prisma": [
    [
      "prisma/migrations/01_init/migration.sql app/api/posts/route.ts app/api/posts/[id]/route.ts",
      "components/PostForm/index.tsx components/ui/button.tsx components/ui/card.tsx",
      { "prisma/schema.prisma": "model Post {\n}\n" },
    ],
    `~prisma/schema.prisma +prisma/migrations/02_add_order_items/migration.sql +app/api/order-items/route.ts
     +components/OrderItemForm/index.tsx`,
  ],
  NestJS: [
    [
      "src/posts/posts.controller.ts src/posts/posts.service.ts src/posts/posts.module.ts src/main.ts",
      "src/posts/entities/post.entity.ts src/migrations/1_a.ts",
      { "src/app.module.ts": 'import { PostsModule } from "./posts/posts.module";' },
    ],
    `+src/order-items/entities/order-item.entity.ts +src/migrations/2_add_order_items.ts
     +src/order-items/order-items.service.ts +src/order-items/order-items.controller.ts
     +src/order-items/order-items.module.ts ~src/app.module.ts`,
  ],
  Rails: [
    [
      "app/models/post.rb app/controllers/posts_controller.rb app/views/posts/_form.html.erb config/routes.rb db/migrate/1_a.rb",
    ],
    `+app/models/order_item.rb +db/migrate/2_add_order_items.rb +app/controllers/order_items_controller.rb
     ~config/routes.rb +app/views/order_items/_form.html.erb`,
  ],
  Django: [
    ["shop/models.py shop/views.py shop/urls.py shop/migrations/0001_initial.py shop/templates/shop/post_form.html"],
    `~shop/models.py +shop/migrations/0002_add_order_items.py ~shop/views.py ~shop/urls.py
     +shop/templates/shop/order_item_form.html`,
  ],
  Go: [
    [
      "internal/models/post.go internal/handlers/post_handler.go migrations/1_a.sql",
      { "cmd/api/main.go": 'r.Get("/posts", handlers.ListPosts)' },
    ],
    `+internal/models/order_item.go +migrations/2_add_order_items.sql +internal/handlers/order_item_handler.go
     ~cmd/api/main.go`,
  ],
  "a monorepo, not its fixtures, examples or ignored files": [
    [
      "apps/api/src/routes/posts.ts apps/api/src/routes/index.ts packages/shared/types/post.ts",
      "packages/db/migrations/1_a.sql apps/web/src/features/posts/PostForm.svelte apps/web/src/features/tags/TagForm.svelte",
      ...["test/fixtures", "examples", "vendor", "node_modules/x", "apps/old"].map((folder) =>
        ["routes/posts.ts", "routes/tags.ts", "routes/order-items.ts", "migrations/8_a.sql", "migrations/9_a.sql"]
          .map((file) => `${folder}/${file}`)
          .join(" "),
      ),
      { "apps/.gitignore": "/old/\n" },
    ],
    `+packages/shared/types/order-item.ts +packages/db/migrations/2_add_order_items.sql
     +apps/api/src/routes/order-items.ts ~apps/api/src/routes/index.ts
     +apps/web/src/features/order-items/OrderItemForm.svelte`,
  ],
  "layers in .mfcrc": [
    [
      "app/routes/posts.ts src/http/post.js db/changes/03_a.sql app/types/post.ts",
      {
        ".mfcrc":
          '{"layers": {"types": "src/model", "migrations": "db/changes", "routes": "src/http", "components": "ui/"}}',
      },
    ],
    "+src/model/order-item.js +db/changes/04_add_order_items.sql +src/http/order-item.js +ui/OrderItemForm.jsx",
  ],
};
for (const [title, [files, wanted]] of Object.entries(LAYOUTS)) {
  test(`layout: ${title}`, () => {
    assert.equal(brief(identify(folderWith(...files), "Add order items")), wanted.replace(/\s+/g, " "));
  });
}

test("what exists is modified, and not registered again", () => {
  const folder = folderWith("app/types/User.ts app/routes/user.ts app/routes/index.ts web/components/UserEditForm.tsx");
  const files = identify(folder, AUTH, ALL).filter(({ operation }) => operation === "modify");
  assert.equal(brief(files), "~app/types/User.ts ~app/routes/user.ts ~web/components/UserEditForm.tsx");
});

/** An application that is large enough for the ranker to choose, with two models. */
function application() {
  const files = {
    "prisma/schema.prisma": "model Folder {\n  id String\n  pinnedAt DateTime\n}\nmodel Field {\n  id String\n}\n",
    "prisma/migrations/01_init/migration.sql": "create table folder (id text);\n",
    "lib/save.ts": "export const save = (data) => prisma.folder.update({ data });\n",
    "lib/field/update-field.ts": "export const updateField = (data) => prisma.field.update({ data });\n",
    "server/routers/folder/router.ts": "export const router = {\n  updateFolder: procedure.mutation(save),\n};\n",
    "server/routers/folder/schema.ts": "export const input = z.object({ pinnedAt: z.date() });\n",
    "server/routers/field/router.ts": "export const router = {};\n",
    "ui/components/folder-settings.tsx": "export const Settings = () => trpc.folder.updateFolder.useMutation();\n",
    "ui/components/field-form.tsx": "export const FieldForm = () => null;\n",
    "examples/folder/description.ts": "// folder description\n",
  };
  for (let at = 0; at < 120; at += 1) files[`lib/other/part${at}.ts`] = `export const part${at} = ${at};\n`;
  return files;
}
const NEW_FIELD = "Add a description field to folders";

test("a new field runs through its model's slice, and each reason gives its evidence", async () => {
  const repo = makeRepo(application());
  const plan = await (await repo.open()).plan({ description: NEW_FIELD });
  assert.deepEqual(brief(filesOf(plan)).split(" ").toSorted(), [
    "+prisma/migrations/02_update_folders/migration.sql",
    "~lib/save.ts",
    "~prisma/schema.prisma",
    "~server/routers/folder/router.ts",
    "~server/routers/folder/schema.ts",
    "~ui/components/folder-settings.tsx",
  ]);
  assert.match(
    filesOf(plan).find(({ path }) => path === "lib/save.ts").reason,
    /^Store the new field of folder \(.*"folders"/,
  );
  const summary = (files) => files.map(({ path, reason }) => `${path} ${reason}`).toSorted();
  assert.deepEqual(summary(identify(repo, NEW_FIELD)), summary(filesOf(plan)));
});

test("in an established repository, only an entity that is asked for outright gets new files", () => {
  const folder = folderWith(application());
  const created = (text) => brief(identify(folder, text).filter(({ operation }) => operation === "create"));
  for (const text of ["Add a colour to folders", "Show breadcrumbs on the folder page", "Rework folders"])
    assert.equal(created(text), "", text);
  assert.match(created("Add invoices"), /02_add_invoices.* \+server\/routers\/invoice/);
  assert.match(created("Let users comment on folders"), /^\S+02_add_comments\S+( \S+[cC]omment\S+)+$/);
});

test("the runners-up are listed, and a generator may choose among all the candidates", () => {
  const users = Array.from({ length: 20 }, (_, at) => [`lib/use${at}.ts`, "// lists the folders\n"]);
  const repo = makeRepo({ ...application(), ...Object.fromEntries(users) });
  const describe = (...args) => repo.mfc(["plan", "--json", "--describe", NEW_FIELD, ...args]).json;
  const [{ path: runnerUp, reason }] = describe().runnersUp;
  assert.ok(reason && !brief(filesOf(describe())).includes(runnerUp));
  assert.equal(describe("--choose").error.code, "GENERATOR_UNAVAILABLE");
  const choosing = (names) => {
    const command = `cat > "$BOX/asked"; printf '%s\\n' ${names} > mfc-chosen-files.txt`;
    repo.write({ ".mfcrc": JSON.stringify({ generator: { command, output: "worktree" } }) });
    return describe("--choose");
  };
  const chosen = choosing(`lib/save.ts ${runnerUp} invented.ts`);
  assert.deepEqual(
    filesOf(chosen)
      .map(({ path }) => path)
      .toSorted(),
    ["lib/save.ts", String(runnerUp)].toSorted(),
  );
  assert.equal(chosen.runnersUp[0].path, "prisma/schema.prisma");
  assert.ok(JSON.parse(repo.read("../asked")).task.description.includes(`${runnerUp}: ${reason}`));
  assert.equal(choosing("invented.ts").error.code, "GENERATOR_FAILED");
});

test("entities share a file, and never a migration's version", () => {
  const files = identify(folderWith("prisma/schema.prisma"), "Add teams and members", ["database"]);
  const [schema, first, second] = files;
  assert.equal(files.length, 3);
  assert.match(schema.reason, /Team model.*Member model/);
  assert.ok(/\d{14}/.exec(first.path)[0] < /\d{14}/.exec(second.path)[0]);
  assert.deepEqual(second.dependencies, [schema.path, first.path]);
});

test("a reason carries the requirement and the criteria that bear on its file", () => {
  const passCriteria = ["POST /users returns 201", "The form shows errors", "Passwords are hashed"];
  const files = identify(folderWith(), AUTH, ALL, { passCriteria });
  assert.ok(files.every(({ reason }) => reason.includes(AUTH)));
  const borne = files.map(({ reason }) => passCriteria.flatMap((text, index) => (reason.includes(text) ? index : [])));
  assert.deepEqual(borne, [[2], [2], [0, 2], [1, 2]]);
});

test("a described plan is logged, and lands with a generator", async () => {
  const repo = makeRepo({ "app/routes/posts.ts": "export {};\n", "app/routes/index.ts": 'import "./posts";\n' });
  const plan = await createChangePlan({ id: "F-1", description: AUTH, affectedAreas: ALL }, { root: repo.root });
  assert.equal((await (await repo.open()).show(plan.id)).status, "planned");
  assert.match(plan.validationResult.warnings[0], /no convention for server\/types\/user\.ts/);
  const result = await executeChangePlan(plan.id, { root: repo.root, generate: ({ reason }) => `// ${reason}\n` });
  assert.equal(result.status, "completed");
  assert.match(repo.read("app/routes/index.ts"), /Register the new routes for users/);
});

test("plan --describe", () => {
  const repo = makeRepo({ "src/auth.ts": "\n" });
  const describe = (...args) => repo.mfc(["plan", "--json", "--describe", ...args], { cwd: "src" });
  const { json } = describe(
    AUTH,
    "--feature",
    "F-1",
    "--area",
    "API",
    "--criterion",
    "- is quick",
    "--touch",
    "auth.ts",
  );
  assert.equal(json.featureId, "F-1");
  assert.equal(brief(filesOf(json)), "+server/routes/users.ts ~src/auth.ts");
  assert.ok(filesOf(json).every(({ reason }) => reason.includes("is quick")));
  assert.equal(brief(filesOf(describe("Make it faster", "--touch", "new.ts").json)), "+src/new.ts");
  for (const [code, ...args] of [
    ["INVALID_PLAN", "Make it faster"],
    ["INVALID_PLAN", AUTH, "--area", "mobile"],
    ["INVALID_PATH", AUTH, "--touch", "../../outside.ts"],
    ["INVALID_PATH", AUTH, "--touch", "."],
    ["USAGE", AUTH, "plan.json"],
  ]) {
    assert.equal(describe(...args).json.error.code, code, args.join(" "));
  }
  assert.equal(repo.status(), "");
});

test("plan reads a requirement in JSON or YAML, and names the line of a mistake", async () => {
  const repository = await makeRepo().open();
  const json = '{"id": "F-1", "description": "Add orders", "affectedAreas": ["api"]}';
  const yaml = "# wish\nid: F-1\ndescription: >\n  Add\n  orders\naffectedAreas:\n- api\n";
  for (const source of [json, Buffer.from(yaml)]) {
    const plan = await repository.plan(source);
    assert.deepEqual([plan.featureId, brief(filesOf(plan))], ["F-1", "+server/routes/orders.ts"]);
  }
  await assert.rejects(repository.plan(yaml.replace("- api", "- mobile")), {
    message: /line 7.*"mobile" is not an area/,
  });
  await assert.rejects(repository.plan('{"description": "x", "files": []}'), { message: /description.*unknown key/ });
  await assert.rejects(repository.plan({ files: [] }, { touch: ["a.txt"] }), { code: "USAGE" });
});

test.run();
