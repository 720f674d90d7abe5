/** Waits for things that run side by side. None is left running when another fails, and the first in order is thrown. */
export async function together<T extends unknown[]>(...work: T) {
  await Promise.allSettled(work);
  return Promise.all(work);
}
