import { join } from 'node:path';
import envPaths from 'env-paths';

/** Where evidence comes from and where it is kept. */
export interface SourceSettings {
  kubeconfig?: string;
  context?: string[];
  db?: string;
}

export interface ServeSettings extends SourceSettings {
  host: string;
  port: number;
  tlsCert?: string;
  tlsKey?: string;
}

export const defaultDatabase = () => join(envPaths('rolecall', { suffix: '' }).data, 'rolecall.db');
