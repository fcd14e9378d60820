import type { Metadata } from 'next';
import { cookies, headers } from 'next/headers';
import type { ReactNode } from 'react';
import { SiteProvider } from '@/components/session/site-provider';
import { Shell } from '@/components/shell/shell';
import { BASE_PATH } from '@/components/url/base-path';
import { LOCAL_SITE, SITE_HEADER } from '@/domain/site';
import './theme.css';

export const metadata: Metadata = {
  title: { default: 'Rolecall', template: '%s · Rolecall' },
  icons: `${BASE_PATH}/icon.svg`,
};

export default async function Layout({ children }: { children: ReactNode }) {
  // Reading a cookie also makes every page dynamic, which script nonces need.
  const savedTheme = (await cookies()).get('rolecall-theme')?.value;
  const site = (await headers()).get(SITE_HEADER);
  return (
    <html lang="en">
      <body>
        <SiteProvider site={site ? JSON.parse(site) : LOCAL_SITE} savedTheme={savedTheme}>
          <Shell savedTheme={savedTheme}>{children}</Shell>
        </SiteProvider>
      </body>
    </html>
  );
}
