import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';

/** The gzipped size of every script that a first visit loads until `ready` shows, in kB. */
export async function scriptKilobytes(page: Page, url: string, ready: string): Promise<number> {
  const bodies: Promise<Buffer>[] = [];
  page.on('response', (response) => {
    if (response.request().resourceType() === 'script') bodies.push(response.body());
  });
  await page.goto(url);
  await page.getByText(ready).first().waitFor();
  return (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0) / 1000;
}

/** The longest task on the page's main thread during `work`, in ms. The browser reports none under 50 ms. */
async function longestTask(page: Page, work: () => Promise<void>): Promise<number> {
  // As text, because the compiler's helpers do not exist in the page.
  await page.evaluate(`window.longTasks = [0];
    new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration)))
      .observe({ type: 'longtask' })`);
  await work();
  await page.waitForTimeout(500);
  return page.evaluate('Math.max(...longTasks)');
}

/** Loads a table to `rows` rows by scrolling to its end, then times scrolling through all of them. */
export async function longestTaskScrolling(page: Page, url: string, rows: number): Promise<number> {
  await page.goto(url);
  const loaded = async () => Number(await page.locator('[aria-rowindex]').last().getAttribute('aria-rowindex'));
  for (let tries = 0; (await loaded()) < rows; tries++) {
    assert(tries < 1000, 'the table stopped loading rows');
    await page.evaluate('scrollTo(0, document.documentElement.scrollHeight)');
    await page.waitForTimeout(200);
  }
  return longestTask(page, async () => {
    for (let step = 0; step < 90; step++) {
      await page.evaluate(`scrollTo(0, document.documentElement.scrollHeight * ${step / 100})`);
      await page.mouse.wheel(0, 400);
      await page.waitForTimeout(30);
    }
  });
}

/** Zooms a timeline in by dragging, five times, and out again. */
export async function longestTaskZooming(page: Page, url: string): Promise<number> {
  await page.goto(url);
  const timeline = page.getByTestId('timeline');
  await timeline.waitFor();
  await page.waitForTimeout(1000);
  const longest = await longestTask(page, async () => {
    for (let zoom = 0; zoom < 5; zoom++) {
      const box = await timeline.boundingBox();
      assert(box);
      await page.mouse.move(box.x + box.width * 0.5, box.y + box.height / 2);
      await page.mouse.down();
      await page.mouse.move(box.x + box.width * 0.8, box.y + box.height / 2, { steps: 10 });
      await page.mouse.up();
      await page.waitForTimeout(700);
    }
    assert.notEqual(page.url(), url, 'dragging did not zoom');
    for (let zoom = 0; zoom < 3; zoom++) {
      await page.getByRole('button', { name: 'Zoom out' }).click();
      await page.waitForTimeout(700);
    }
  });
  return longest;
}
