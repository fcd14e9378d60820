import { Command } from 'commander';
import type { ServeSettings } from '@/server/runtime/settings';
import { addExamples } from './options';
import { addListeningOptions } from './serve-command';
import { stopSignal } from './stop-signal';

export function demoCommand(): Command {
  const command = addListeningOptions(new Command('demo'))
    .description('Open recorded incidents in the dashboard. No cluster is contacted, and nothing is kept.')
    .action(async (settings: ServeSettings) => {
      const { serve } = await import('@/server/runtime/serve');
      await serve({ ...settings, demo: true }, stopSignal());
    });
  return addExamples(command, ['', '--port 8080']);
}
