import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: { include: ['{domain,server,components}/**/*.test.{ts,tsx}'], testTimeout: 60_000 },
});
