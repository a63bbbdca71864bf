import { required } from "../../base/collections.js";
import { orderByLinks } from "../../model/dependency-order.js";
import type { Task } from "../../model/task.js";

/**
 * The given order, except that a dependency which comes later is pulled forward. Absent ones count as finished.
 * Reading the list has already refused any cycle.
 */
export function orderTasks(tasks: Task[]): Task[] {
  const indexes = new Map(tasks.map(({ id }, index) => [id, index]));
  const { order } = orderByLinks(
    tasks.map(({ dependsOn }) => dependsOn.flatMap((id) => indexes.get(id) ?? []).map((to) => ({ to, weakness: 0 }))),
  );
  return order.map((index) => required(tasks[index]));
}
