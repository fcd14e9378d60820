import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { ApiProvider } from '@/components/api/api-provider';
import { Shell } from '@/components/shell/shell';
import { BASE_PATH } from '@/components/url/base-path';
import './theme.css';

export const metadata: Metadata = {
  title: { default: 'Rolecall', template: '%s · Rolecall' },
  icons: `${BASE_PATH}/icon.svg`,
};

export default async function Layout({ children }: { children: ReactNode }) {
  // Reading a cookie also makes every page dynamic, which script nonces need.
  const savedTheme = (await cookies()).get('rolecall-theme')?.value;
  return (
    <html lang="en">
      <body>
        <ApiProvider>
          <Shell savedTheme={savedTheme}>{children}</Shell>
        </ApiProvider>
      </body>
    </html>
  );
}
