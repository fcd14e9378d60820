export { CanScreen as default } from '@/components/can/can-screen';

export const metadata = { title: 'Can' };
