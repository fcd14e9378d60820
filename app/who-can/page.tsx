export { WhoCanScreen as default } from '@/components/who-can/who-can-screen';

export const metadata = { title: 'Who can' };
