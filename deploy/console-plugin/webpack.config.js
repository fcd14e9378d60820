import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ConsoleRemotePlugin } from '@openshift-console/dynamic-plugin-sdk-webpack';

const root = resolve(import.meta.dirname, '../..');
const { version, description } = JSON.parse(readFileSync(resolve(root, 'package.json'), 'utf8'));

export default {
  mode: 'production',
  // The console's plugin adds the only entry.
  entry: {},
  context: resolve(import.meta.dirname, 'src'),
  output: { path: resolve(import.meta.dirname, 'dist'), chunkFilename: '[name].[contenthash].js', clean: true },
  resolve: { extensions: ['.ts', '.tsx', '.js'], alias: { '@': root } },
  module: { rules: [{ test: /\.tsx?$/, loader: 'esbuild-loader', options: { target: 'es2022' } }] },
  plugins: [
    new ConsoleRemotePlugin({
      pluginMetadata: {
        name: 'rolecall',
        displayName: 'Rolecall',
        version,
        description,
        exposedModules: { views: './views.tsx' },
        dependencies: { '@console/pluginAPI': '>=4.22.0-0' },
      },
    }),
  ],
};
