export { UsageScreen as default } from '@/components/usage/usage-screen';

export const metadata = { title: 'Usage' };
