export { CheckScreen as default } from '@/components/check/check-screen';

export const metadata = { title: 'Check' };
